import type { Server, Socket } from 'node:net';

/** Of each kind: those that have shown the token, and those that have not. */
const MOST_CONNECTIONS = 128;

/**
 * Bounds a server's connections without ever refusing a new one, which may carry a Stop. The one
 * that has been quiet for longest makes room, and one without the token never displaces one with it.
 * Returns the function to call with a connection each time that it shows the token.
 */
export function limitConnections(server: Server): (socket: Socket) => void {
  const [anonymous, trusted] = [new Set<Socket>(), new Set<Socket>()];
  function forget(socket: Socket): void {
    anonymous.delete(socket);
    trusted.delete(socket);
  }
  function admit(socket: Socket, group: Set<Socket>): void {
    forget(socket);
    if (socket.destroyed || group.add(socket).size <= MOST_CONNECTIONS) return;
    const [oldest] = group;
    forget(oldest.destroy());
  }
  server.on('connection', (socket) => {
    admit(socket, anonymous);
    socket.on('close', () => forget(socket));
  });
  return (socket) => admit(socket, trusted);
}
