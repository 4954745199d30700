# shellcheck shell=bash
# Bash completion for rdmascope. The program itself lists its options, commands, fields and values.

_rdmascope() {
	local line=${COMP_LINE:0:COMP_POINT} words word previous candidate kept
	local -i first=1

	read -ra words <<<"$line"
	[[ $line == *[[:space:]] ]] && words+=('')
	word=${words[-1]} previous=${words[-2]}
	# Options end at the first command word.
	while ((first < ${#words[@]} - 1)) && [[ ${words[first]} == -* ]]; do
		case ${words[first]} in
		-[cfirH] | --commands | --file | --interval | --replay | --host | --via | --remote-path | \
			--record | --timeout | --exclude | --flood-limit | --keymap) first+=2 ;;
		*) first+=1 ;;
		esac
	done

	COMPREPLY=()
	if ((first >= ${#words[@]})); then
		case $previous in
		-H | --host) mapfile -t COMPREPLY < <(compgen -A hostname -S ' ' -- "$word") ;;
		--exclude) mapfile -t COMPREPLY < <(cd /sys/class/infiniband 2>/dev/null &&
			compgen -f -S ' ' -- "$word") ;;
		--keymap) mapfile -t COMPREPLY < <(compgen -W 'vi emacs' -S ' ' -- "$word") ;;
		esac
		return
	fi
	line=${words[*]:first}
	# Bash replaces only what follows the last of its own word breaks, such as '='.
	kept=${word##*[=:]}
	while IFS= read -r candidate; do
		COMPREPLY+=("${candidate:${#line}-${#kept}}")
	done < <("$1" --complete "$line" 2>/dev/null)
}

complete -o nospace -o default -F _rdmascope rdmascope
