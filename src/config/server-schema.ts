import { z } from "zod";

export const PERMISSIONS = ["read", "download", "run"] as const;
export type Permission = (typeof PERMISSIONS)[number];

const text = z.string().min(1);
const token = text.regex(/^[!-~]*$/, { error: "expected printable ASCII, with no space or line break" });

const namedToken = z.strictObject({
  /** For logs and messages, which never show the token. */
  name: text,
  token,
  can: z.array(z.enum(PERMISSIONS)),
});

export const serverSchema = z
  .strictObject({
    host: text.default("127.0.0.1"),
    port: z.int().min(0).max(65535).default(7879),
    /** Allows everything. */
    token: token.optional(),
    /** Each allows only what its `can` lists. */
    tokens: z
      .array(namedToken)
      .min(1, {
        error:
          'expected at least one token. To revoke the last one, give it a new value. To do without these tokens, remove "tokens"',
      })
      .optional(),
    /** Other origins whose pages may read answers. */
    cors_origins: z
      .array(
        z.string().regex(/^(\*|https?:\/\/[a-z\d.:[\]-]+)$/, {
          error: 'expected "*", or an origin such as "https://example.org": lower case, with no path',
        }),
      )
      .default([]),
  })
  .superRefine(({ token: master, tokens = [] }, context) => {
    for (const [index, { name, token }] of tokens.entries()) {
      const problem = (key: string, message: string) =>
        context.addIssue({ code: "custom", path: ["tokens", index, key], message });
      const earlier = tokens.slice(0, index);
      if (earlier.some((other) => other.name === name)) problem("name", "another token has this name");
      if (token === master)
        problem("token", "it equals server.token, which allows everything; choose another");
      if (earlier.some((other) => other.token === token))
        problem("token", "an earlier entry has the same token; give each its own");
    }
  });

export type ServerConfig = z.infer<typeof serverSchema>;

export interface Grant {
  name: string;
  token: string;
  can: readonly Permission[];
}

/** Every token that the daemon takes. With none, it trusts this machine's programs. */
export const grantsOf = ({ token, tokens = [] }: ServerConfig): Grant[] =>
  token === undefined ? tokens : [{ name: "server.token", token, can: PERMISSIONS }, ...tokens];
