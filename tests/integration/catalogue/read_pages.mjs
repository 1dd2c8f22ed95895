// Reads pages as a docs site does, with the real MDX compiler and Mermaid parser, and prints what they made of each.
// Usage: node read_pages.mjs PACKAGES_FOLDER PAGE...
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [packages, ...pages] = process.argv.slice(2);
const require = createRequire(`${packages}/`);
const load = (name) => import(pathToFileURL(require.resolve(name)));

const { window } = new (require("jsdom").JSDOM)("");
Object.assign(globalThis, { window, document: window.document });
const { default: newest } = await load("mermaid");
const { default: mermaid } = await load("mermaid11"); // It also tells what it read.
const { compile } = await load("@mdx-js/mdx");
const { default: gfm } = await load("remark-gfm");
const { default: frontmatter } = await load("remark-frontmatter");

const nodes = (node) => [node, ...(node.children ?? []).flatMap(nodes)];
const textOf = (node) => nodes(node).map((each) => (each.children ? "" : (each.value ?? ""))).join("");

async function diagram(source) {
  await newest.parse(source);
  await mermaid.parse(source);
  const { db } = await mermaid.mermaidAPI.getDiagramFromText(source);
  // Mermaid keeps an entity such as #34; in this spelling until it draws.
  const label = (id) => db.getVertices().get(id).text.replace(/ﬂ°°(\d+)¶ß/g, (_, code) => String.fromCodePoint(code));
  return {
    labels: [...db.getVertices().keys()].map(label),
    edges: db.getEdges().map((edge) => [label(edge.start), label(edge.end)]),
  };
}

const charts = new Map(); // Most pages share theirs with others.
const diagramOnce = (source) => charts.get(source) ?? charts.set(source, diagram(source)).get(source);

async function read(path) {
  let all;
  const keepTree = () => (tree) => void (all = nodes(structuredClone(tree)));
  await compile({ path, value: readFileSync(path) }, { remarkPlugins: [frontmatter, gfm, keepTree] });
  const ofType = (type) => all.filter((node) => node.type === type);
  const diagrams = [];
  for (const block of ofType("code").filter((node) => node.lang === "mermaid")) diagrams.push(await diagramOnce(block.value));
  return {
    front: ofType("yaml").map((node) => require("yaml").parse(node.value))[0] ?? null,
    paragraphs: ofType("paragraph").map(textOf),
    rows: ofType("tableRow").map((row) => row.children.map(textOf)),
    code: ofType("code").map((node) => node.value),
    scripts: all.filter((node) => node.type.startsWith("mdx")).map((node) => node.name ?? node.value),
    diagrams,
  };
}

const readings = {};
for (const path of pages) readings[path] = await read(path).catch((error) => ({ error: String(error) }));
console.log(JSON.stringify(readings));
