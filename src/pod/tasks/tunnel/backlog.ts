// What a database has sent and the client does not have yet. It is kept in blocks that are used again and again: V8
// would let spent buffers fill the pod's memory before it collected them.

const BLOCK = 256 * 1024;
/** 8 MiB for one connection, and 24 MiB for all together. Past that, each still has one block. */
const [MOST_FOR_ONE, MOST_FOR_ALL] = [32, 96];
/** Half of a connection's share, so that the other half fills while this one travels. */
const BLOCKS_IN_A_REPLY = MOST_FOR_ONE / 2;

const spare: Buffer[] = [];
let inUse = 0;

export class Backlog {
  /** The stream's length so far. */
  end = 0;
  private readonly blocks: Buffer[] = [];
  /** The offset of the first block's first byte. */
  private start = 0;

  get hasRoom(): boolean {
    return this.blocks.length === 0 || (this.blocks.length < MOST_FOR_ONE && inUse < MOST_FOR_ALL);
  }

  has(offset: number): boolean {
    return this.start <= offset && offset <= this.end;
  }

  append(bytes: Buffer): void {
    for (let done = 0; done < bytes.length;) {
      const at = (this.end - this.start) % BLOCK;
      if (at === 0) {
        this.blocks.push(spare.pop() ?? Buffer.allocUnsafeSlow(BLOCK));
        inUse++;
      }
      const copied = bytes.copy(this.blocks.at(-1)!, at, done);
      done += copied;
      this.end += copied;
    }
  }

  forgetBefore(offset: number): void {
    const count = offset === this.end ? this.blocks.length : Math.floor((offset - this.start) / BLOCK);
    spare.push(...this.blocks.splice(0, count));
    inUse -= count;
    this.start = offset === this.end ? offset : this.start + count * BLOCK;
  }

  from(offset: number): Buffer[] {
    return this.blocks.slice(0, BLOCKS_IN_A_REPLY).map((block, index) => {
      const at = this.start + index * BLOCK;
      return block.subarray(Math.max(offset - at, 0), Math.min(this.end - at, BLOCK));
    });
  }
}
