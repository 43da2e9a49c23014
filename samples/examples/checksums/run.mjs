// Runs a WebAssembly program, and prints what it has left in `console.rs`.

import { readFileSync } from "node:fs";

// The samples' progress bar links a browser's clock. The host gives nothing, so a call of it fails.
const module = new WebAssembly.Module(readFileSync(process.argv[2]));
const imports = {};
for (const { module: from, name } of WebAssembly.Module.imports(module)) {
  (imports[from] ??= {})[name] = () => {
    throw new Error(`the program called ${name}`);
  };
}
const instance = new WebAssembly.Instance(module, imports);

function text() {
  const memory = Buffer.from(instance.exports.memory.buffer);
  const mark = Buffer.from("\xffconsole\xff", "latin1");
  const start = memory.indexOf(mark) + mark.length;
  return memory.toString("utf8", start, memory.indexOf(0, start));
}

try {
  process.exitCode = instance.exports.main(0, 0);
  process.stdout.write(text());
} catch (trap) {
  console.error(text(), trap);
  process.exitCode = 1;
}
