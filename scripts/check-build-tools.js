// With --global, npm prepares a git URL or a fresh clone without its dev dependencies, and fails with "tsc: not found".
try {
  import.meta.resolve("typescript");
} catch {
  console.error(
    "Quadmill cannot be built: its dev dependencies are not installed. In a clone, run `npm ci` first.\n" +
      'From a git URL, pack it first: npm install --global "./$(npm pack --silent URL)"',
  );
  process.exit(1);
}
