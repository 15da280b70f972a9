// Carries any number of connections to a Unix socket over one serial line, as the streams of an HTTP/2 session.
//   on the node:   serial-relay.mjs node LINE SOCKET     LINE is the socket that QEMU connects the port to
//   in the guest:  serial-relay.mjs guest PORT SOCKET    it listens on SOCKET
import { createReadStream, createWriteStream, openSync } from "node:fs";
import http2 from "node:http2";
import net from "node:net";
import { Duplex, pipeline } from "node:stream";

const [side, line, socket] = process.argv.slice(2);

/** When either end breaks, as at a restart of the service, the other does too. */
const join = (one, other) => pipeline(one, other, one, () => {});

if (side === "node") {
  const server = http2.createServer().on("stream", (stream) => {
    stream.respond();
    join(stream, net.connect(socket));
  });
  server.listen(line);
} else {
  const fd = openSync(line, "r+");
  const port = Duplex.from({
    readable: createReadStream("", { fd }),
    writable: createWriteStream("", { fd }),
  });
  const session = http2.connect("http://node", { createConnection: () => port });
  const server = net.createServer((caller) => join(caller, session.request({ ":method": "POST" })));
  server.listen({ path: socket, writableAll: true });
}
