// Bundles the editor into the folder given, or dist/.
import {build} from "esbuild";
import {cpSync, readdirSync, readFileSync, writeFileSync} from "node:fs";
import {argv} from "node:process";

const folder = argv[2] ?? "dist";

function licenseOf(name) {
  const file = readdirSync(name).find((each) => /^licen[cs]e/i.test(each));
  return `${name.replace("node_modules/", "")}\n\n${readFileSync(`${name}/${file}`, "utf8")}`;
}

const {metafile} = await build({
  entryPoints: ["src/main.tsx"],
  outdir: folder,
  bundle: true,
  minify: true,
  metafile: true,
  format: "esm",
  target: "es2022",
  legalComments: "none",
  logLevel: "warning",
});
const packages = Object.keys(metafile.inputs).flatMap(
  (path) => path.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? [],
);
writeFileSync(`${folder}/licenses.txt`, [...new Set(packages)].sort().map(licenseOf).join("\n\n"));
cpSync("static", folder, {recursive: true});
