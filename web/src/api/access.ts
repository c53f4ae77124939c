import { answer, api, apiUrl, Refusal, send, useUser } from "./client";

async function post(path: string, form: Record<string, string>): Promise<void> {
  await send(new Request(apiUrl(path), { method: "POST", body: new URLSearchParams(form) }));
  if (!(await findUser())) {
    throw new Error("The browser did not keep the cookie. Allow cookies, and check the scheme and path that a proxy reports.");
  }
}

async function findUser(): Promise<boolean> {
  try {
    useUser.setState({ user: (await answer(api.GET("/flow/current-user"))).identity });
    return true;
  } catch (error) {
    if (error instanceof Refusal && error.status === 401) return false;
    throw error;
  }
}

/** Signs in with the link that opened the page, if any. Its secret is in the fragment, which reaches no server, log or Referer. */
export async function arrive(): Promise<void> {
  const secret = new URLSearchParams(location.hash.slice(1)).get("link");
  if (secret) history.replaceState(null, "", location.pathname);
  try {
    await (secret ? post("/millrace/access/link", { secret }) : findUser());
  } catch (error) {
    if (secret && (await findUser().catch(() => false))) return; // the link has been used, by this browser
    useUser.setState({ user: null });
    throw error;
  }
}

export const signIn = (username: string, password: string): Promise<void> => post("/access/token", { username, password });

/** Loads the page anew, so that nothing of the flow stays in its memory. */
export async function signOut(): Promise<void> {
  await send(new Request(apiUrl("/access/logout"), { method: "DELETE" }));
  location.assign(document.baseURI);
}
