import { configureTextEncoding, getTextEncoding } from "@bufbuild/protobuf/wire";

/** For a program that encodes many messages. TextEncoder gives every string memory of its own, where Buffer has a pool. */
export function encodeTextWithBuffers(): void {
  configureTextEncoding({ ...getTextEncoding(), encodeUtf8: (text) => Buffer.from(text) });
}
