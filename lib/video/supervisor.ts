import type { ToolOptions } from './tool.js';

/** Seconds for a program to end in good order before it is killed. A CSI camera takes a few. */
const GRACE = 5;

/**
 * Signals the program once when descriptor 4 closes, which it also does if this process is killed.
 * SIGPIPE is ignored, so a closed output is an error that the program can tidy up after. The shell
 * waits for all that it starts, and so leaves no zombie in a container that has no init.
 */
const SCRIPT = `trap '' PIPE
exec 5<&0
"$@" <&5 4<&- 5<&- &
program=$!
exec 3>&- 5<&- </dev/null >/dev/null 2>&1
{
  read -r _ <&4
  kill -s "$STOP_SIGNAL" $program
  [ "$STOP_SIGNAL" = KILL ] && exit
  trap 'kill -s KILL $!; wait; exit' TERM
  sleep ${GRACE} 4<&- &
  wait
  kill -s KILL $program
} &
wait $program
status=$?
kill $!
wait
exit $status`;

/** Options under which a program gets no Ctrl-C of its own, and cannot outlive this process. */
export function supervised(signal: 'INT' | 'KILL'): ToolOptions {
  return { detached: true, wrapper: { script: SCRIPT, variables: { STOP_SIGNAL: signal } } };
}
