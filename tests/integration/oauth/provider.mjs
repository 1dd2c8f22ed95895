// oidc-provider on loopback, with rotating refresh tokens. It approves every login, and has a few routes for the tests.
// Usage: node provider.mjs PACKAGES PORT
import http from "node:http";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [packages, port] = process.argv.slice(2);
const { default: Provider } = await import(pathToFileURL(createRequire(`${packages}/`).resolve("oidc-provider")));

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [
    {
      client_id: "service",
      client_secret: "synthetic-client-secret",
      grant_types: ["authorization_code", "refresh_token", "client_credentials"],
      application_type: "native",
      redirect_uris: ["http://127.0.0.1/callback"],
    },
  ],
  scopes: ["openid", "offline_access", "logs", "admin"],
  rotateRefreshToken: true,
  features: {
    devInteractions: { enabled: false },
    registration: { enabled: true },
    revocation: { enabled: true },
    clientCredentials: { enabled: true },
    resourceIndicators: {
      enabled: true,
      useGrantedResource: () => true,
      getResourceServerInfo: (_, audience) => ({ scope: "logs admin", audience, accessTokenFormat: "opaque" }),
    },
  },
});

const seen = { tokens: [], refreshes: 0, refused: 0 };
const grants = [];
const expired = new Set();
provider.on("grant.success", (ctx) => {
  seen.tokens.push(...[ctx.body.access_token, ctx.body.refresh_token].filter(Boolean));
  seen.refreshes += ctx.oidc.params.grant_type === "refresh_token";
});
provider.on("grant.error", () => seen.refused++);

async function approve(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId: "dana", clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  grant.addResourceScope(params.resource, params.scope);
  grants.push(await grant.save());
  const result = { login: { accountId: "dana" }, consent: { grantId: grants.at(-1) } };
  await provider.interactionFinished(request, response, result);
}

let isDown = false;
const controls = {
  outage: (query) => (isDown = query.has("on")),
  seen: () => seen,
  expire: () => seen.tokens.forEach((token) => expired.add(token)),
  revoke: () => Promise.all(grants.map((id) => provider.Grant.adapter.destroy(id))),
  async check(query) {
    const value = query.get("token");
    const token = (await provider.AccessToken.find(value)) ?? (await provider.ClientCredentials.find(value));
    const valid = token && !expired.has(value) && (!token.grantId || (await provider.Grant.find(token.grantId)));
    return valid ? { scope: token.scope, audience: token.aud } : null;
  },
};

const oauth = provider.callback();
http
  .createServer(async (request, response) => {
    const url = new URL(request.url, provider.issuer);
    const [, first, second] = url.pathname.split("/");
    if (first === "interaction") return approve(request, response);
    if (first === "token" && isDown) return response.writeHead(503).end();
    if (first !== "test") return oauth(request, response);
    response.end(JSON.stringify((await controls[second](url.searchParams)) ?? null));
  })
  .listen(port, "127.0.0.1", () => console.log("listening"));
