export type TreeNode = Record<string, unknown>;

/** Copies a parsed query, children first. A node for which `change` gives something is replaced by it. */
export function transform<Tree>(tree: Tree, change: (node: TreeNode) => unknown): Tree {
  if (typeof tree !== "object" || tree === null) return tree;
  if (Array.isArray(tree)) return tree.map((child: unknown) => transform(child, change)) as Tree;
  const children = () => Object.entries(tree).map(([key, child]) => [key, transform<unknown>(child, change)]);
  const node = ("termType" in tree ? tree : Object.fromEntries(children())) as TreeNode;
  return (change(node) ?? node) as Tree;
}
