#pragma once

/* Serves requests from standard input with frames on standard output, then exits. */
_Noreturn void collector_run(void);
