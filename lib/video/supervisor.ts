import type { ToolOptions } from './tool.js';

/** Seconds for a program to end in good order before it is killed. A CSI camera takes a few. */
const GRACE = 5;

/** `USR1` ends a program that has no handler for it at once, and unlike `KILL` it spares the shell. */
export type StopSignal = 'INT' | 'USR1';

/**
 * Signals the program when descriptor 4 closes, which it also does if this process is killed.
 * SIGPIPE is ignored, so a closed output is an error that the program can tidy up after. The shell
 * waits for all that it starts, and so leaves no zombie in a container that has no init.
 */
const SCRIPT = `trap '' PIPE
stopped=
trap stopped=1 INT USR1
{
  trap '' USR1
  read -r _ <&4
  kill -s "$STOP_SIGNAL" 0
  trap '[ "$!" ] && kill -s KILL $!; wait; exit' TERM
  # A program that was only just being started has missed it.
  if [ "$STOP_SIGNAL" = USR1 ]; then
    sleep 0.1 4<&- &
    wait
    kill -s USR1 0
  fi
  sleep ${GRACE} 4<&- &
  wait
  kill -s KILL 0
} >/dev/null 2>&1 3>&- &
[ "$stopped" ] || "$@" 4<&-
status=$?
kill $!
wait
exit $status`;

/**
 * Options under which a program gets no Ctrl-C of its own, and cannot outlive this process.
 * The script signals its whole group, so it must be detached.
 */
export function supervised(signal: StopSignal): ToolOptions {
  return { detached: true, wrapper: { script: SCRIPT, variables: { STOP_SIGNAL: signal } } };
}
