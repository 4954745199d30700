# Installing, and making a tarball or a Debian package.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
INSTALL ?= install
VERSION := $(shell sed -n 's/.*RDMASCOPE_VERSION "\(.*\)"/\1/p' include/rdmascope/version.h)

# MODE:SOURCE:DESTINATION. The keymaps are compiled in as well; these copies are to start from.
INSTALLED := 755:build/rdmascope:$(BINDIR)/rdmascope \
	644:docs/rdmascope.1:$(MANDIR)/man1/rdmascope.1 \
	644:.dist/completion.bash:$(DATADIR)/bash-completion/completions/rdmascope \
	$(foreach file,$(wildcard keymaps/*),644:$(file):$(DATADIR)/rdmascope/$(file)) \
	$(foreach file,$(wildcard docs/*.md),644:$(file):$(DATADIR)/doc/rdmascope/$(notdir $(file)))
OWN_FOLDERS := $(DATADIR)/rdmascope/keymaps $(DATADIR)/rdmascope $(DATADIR)/doc/rdmascope
part = $(word $(1),$(subst :, ,$(2)))
define newline


endef
check_prefix = $(if $(word 2,$(PREFIX))$(findstring :,$(PREFIX)),\
	$(error PREFIX cannot hold a space or a colon))

.PHONY: install uninstall dist deb

install: all
	$(check_prefix)
	$(foreach entry,$(INSTALLED),$(QUIET)$(INSTALL) -D -m $(call part,1,$(entry)) \
		$(call part,2,$(entry)) "$(DESTDIR)$(call part,3,$(entry))"$(newline))
	@$(SAY) "installed $(DESTDIR)$(BINDIR)/rdmascope"

uninstall:
	$(check_prefix)
	$(QUIET)rm -f $(foreach entry,$(INSTALLED),"$(DESTDIR)$(call part,3,$(entry))")
	$(QUIET)for folder in $(OWN_FOLDERS); do rmdir "$(DESTDIR)$$folder" 2>/dev/null || :; done

# By name and not through git, so that an unpacked tarball can make another.
DISTRIBUTED := Makefile README.md backend docs include keymaps screenshots tests ui \
	.ci .dist .clang-format .clang-tidy .flake8 .gitignore .mypy.ini

dist:
	@mkdir -p build
	$(QUIET)tar -czf build/rdmascope-$(VERSION).tar.gz --sort=name --owner=0 --group=0 \
		--numeric-owner --exclude=__pycache__ --transform='s,^,rdmascope-$(VERSION)/,S' \
		$(DISTRIBUTED)
	@$(SAY) "made build/rdmascope-$(VERSION).tar.gz"

deb:
	@.ci/packages install build deb
	@rm -rf build/deb
	@$(MAKE) --no-print-directory -j$(JOBS) install SAY=: PREFIX=/usr DESTDIR=build/deb/debian/rdmascope
	$(QUIET).dist/deb build/deb $(VERSION)
