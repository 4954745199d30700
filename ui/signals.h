/* Signals that end the program are noted, so that it can finish its capture and undo first. */
#pragma once

#include <stdbool.h>

void signals_catch(void);
/* The signal that was caught, or 0. */
int signal_caught(void);
/* For a prompt, where Ctrl-C ends only the command. Returns whether there was one. */
bool signal_forgive_interrupt(void);
/* Dies of the signal, so that the parent learns of it. */
void signal_die_of(int number);
