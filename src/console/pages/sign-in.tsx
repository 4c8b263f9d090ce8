import { useEffect, useRef, useState } from "preact/hooks";
import { type Access, api } from "../api.js";
import { type RequestError, setToken } from "../http.js";
import { Problem } from "../parts/frame.js";

const wrong = () => new Error("That is not the daemon's token.");

const mayNotRead = ({ name }: Access) =>
  new Error(`The token “${name}” may not read. The console needs one that has “read” in its “can”.`);

/** `refused` is the token that the tab has, if the daemon knows it and it allows too little. */
export function SignIn({ refused, onDone }: { refused?: Access; onDone: () => void }) {
  const input = useRef<HTMLInputElement>(null);
  const [error, setError] = useState(refused && mayNotRead(refused));
  useEffect(() => {
    input.current?.focus();
    input.current?.select();
  }, [error]);

  function submit(event: Event) {
    event.preventDefault();
    const token = input.current?.value.trim() ?? "";
    // An HTTP header cannot carry such characters.
    if (/[^ -\u00ff]/.test(token)) return setError(wrong());
    setToken(token);
    api.access().then(
      (access) => (access.can.includes("read") ? onDone() : setError(mayNotRead(access))),
      (cause: RequestError) => setError(cause.code === "unauthorized" ? wrong() : cause),
    );
  }

  return (
    <main class="sign-in">
      <form class="card" onSubmit={submit}>
        <img src="console/icon.svg" alt="" width={44} height={44} />
        <h1>Quadmill needs its token</h1>
        <p class="muted">
          It is the value of <code>server.token</code>, or one of <code>server.tokens</code>, in the daemon's
          configuration. This tab keeps it until you close it.
        </p>
        <label>
          Token
          <input ref={input} type="password" autocomplete="current-password" required />
        </label>
        {error && <Problem error={error} />}
        <button class="primary">Open the console</button>
      </form>
    </main>
  );
}
