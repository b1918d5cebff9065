// Reads a source until it is interrupted, as the commands do, and prints a line for each frame.
import { untilInterrupted } from '../../lib/cli/interrupt.js';
import { plainFrames, readVideo } from '../../lib/video/index.js';

await untilInterrupted(async (signal) => {
  for await (const { index } of readVideo(process.argv[2], { engine: plainFrames, signal })) {
    console.log(index);
  }
});
