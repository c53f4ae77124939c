// @ts-check

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const form = /** @type {HTMLFormElement} */ (byId("sign-in"));

/**
 * @param {string} method
 * @param {string} path
 * @param {URLSearchParams} [body]
 */
const api = (method, path, body) => fetch(`../nifi-api/${path}`, { method, body });

/**
 * Takes a step, and then shows whoever is signed in, or the form.
 * @param {Promise<Response>} [step]
 * @param {boolean} [signsIn]
 */
async function show(step, signsIn) {
  let problem = "";
  let user = "";
  try {
    const answer = await step;
    if (answer && !answer.ok) problem = await answer.text();
    const current = await api("GET", "flow/current-user");
    if (current.ok) user = (await current.json()).identity;
    else if (current.status !== 401) problem ||= await current.text();
    else if (signsIn) problem ||= "The browser did not keep the cookie. Allow cookies, and check the scheme and path that a proxy reports.";
  } catch {
    problem = "The server does not answer.";
  }
  byId("problem").textContent = problem;
  byId("user").textContent = user;
  byId("signed-in").hidden = !user;
  form.hidden = !!user;
  const [name, password] = form.querySelectorAll("input");
  password.value = "";
  (name.value ? password : name).focus();
}

/** The secret of a link is in the fragment, which a browser sends to no server, log or Referer. */
function arrive() {
  const secret = new URLSearchParams(location.hash.slice(1)).get("link");
  if (!secret) return show();
  history.replaceState(null, "", location.pathname);
  return show(api("POST", "millrace/access/link", new URLSearchParams({ secret })), true);
}

/** @param {HTMLElement | null} banner */
function paint(banner) {
  const color = banner?.dataset.color;
  if (!banner || !color) return;
  // WCAG's luminance. Above 0.179, black has the better contrast.
  const [r, g, b] = [1, 3, 5].map((at) => ((parseInt(color.slice(at, at + 2), 16) / 255 + 0.055) / 1.055) ** 2.4);
  banner.style.background = color;
  banner.style.color = 0.2126 * r + 0.7152 * g + 0.0722 * b > 0.179 ? "black" : "white";
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  const fields = [...form.querySelectorAll("input")].map((input) => [input.name, input.value]);
  show(api("POST", "access/token", new URLSearchParams(fields)), true);
});
byId("sign-out").addEventListener("click", () => show(api("DELETE", "access/logout")));
addEventListener("hashchange", arrive);
paint(document.getElementById("banner"));
arrive();
