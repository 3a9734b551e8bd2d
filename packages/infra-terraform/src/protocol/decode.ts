import protobuf from 'protobufjs';

/** Two bytes on the wire can become an object. The largest inventory has about 120,000. */
const MAX_VALUES = 200_000;

class BoundedReader extends protobuf.BufferReader {
  #reads = 0;

  /** Called for each value's tag, and again for its length. */
  override uint32(): number {
    if (++this.#reads > 2 * MAX_VALUES) throw new Error(`the message has more than the limit of ${MAX_VALUES} values`);
    return super.uint32();
  }
}

export function decode(type: protobuf.Type, data: Buffer): unknown {
  return type.toObject(type.decode(new BoundedReader(data)));
}
