// Bundles the viewer into one self-contained page: node build.mjs OUT.html
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const here = dirname(fileURLToPath(import.meta.url));
const [output] = process.argv.slice(2);
if (!output) {
  console.error("usage: node build.mjs OUT.html");
  process.exit(2);
}

/** The licences of the bundled packages, which must travel with their code. */
function licences(inputs) {
  const folders = new Set(inputs.flatMap((path) => path.match(/.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? []));
  const texts = [...folders].sort().map((folder) => {
    const file = readdirSync(join(here, folder)).find((name) => /^licen[cs]e/i.test(name));
    if (!file) throw new Error(`${folder} has no licence file`);
    return `${folder.split("node_modules/").pop()}\n\n${readFileSync(join(here, folder, file), "utf8")}`;
  });
  return texts.join("\n\n").replaceAll("--", "- -");
}

const { outputFiles, metafile } = await build({
  absWorkingDir: here,
  entryPoints: ["src/main.tsx"],
  outdir: "dist",
  bundle: true,
  minify: true,
  write: false,
  metafile: true,
  legalComments: "none",
  target: "es2022",
  define: { "process.env.NODE_ENV": '"production"' },
});
const bundled = (extension) => outputFiles.find((file) => file.path.endsWith(extension)).text;
// In a script element, "<!--" changes how the closing tag is found.
const script = bundled(".js").replaceAll("<!--", "\\x3C!--");
const parts = {
  hash: createHash("sha256").update(script).digest("base64"),
  style: `<style>${bundled(".css")}</style>`,
  script: `<script>${script}</script>`,
  licences: licences(Object.keys(metafile.inputs)),
};
const template = readFileSync(join(here, "src/page.html"), "utf8");
mkdirSync(dirname(output), { recursive: true });
writeFileSync(
  output,
  template.replace(/\{\{(\w+)\}\}/g, (_, name) => parts[name]),
);
