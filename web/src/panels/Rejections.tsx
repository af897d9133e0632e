// A person can say that a harvested flow is wrong, and take that back.
import { type FormEvent, useState } from "react";
import { send, useAction } from "../api";
import { Facts, FormButtons, focus, ItemLink, Problem, Several, useEditing } from "../parts";
import { changed, go } from "../route";
import type { Flow, Rejection } from "../types";
import { shortName } from "../words";

export function RejectForm({ flow: { source, target } }: { flow: Flow }) {
  const [reason, setReason] = useState<string>();
  const { busy, error, run } = useAction();
  if (reason === undefined)
    return (
      <button type="button" className="alone" onClick={() => setReason("")}>
        This flow is wrong
      </button>
    );
  function save(event: FormEvent) {
    event.preventDefault();
    run(async () => {
      await send("POST", "rejections", { source: source.id, target: target.id, reason });
      go(changed({ wire: "", select: target.id }), true);
    });
  }
  return (
    <form className="form" onSubmit={save}>
      <label>
        Why is it wrong?
        <input
          required
          ref={focus}
          maxLength={2000}
          value={reason}
          onChange={(event) => setReason(event.target.value)}
        />
      </label>
      <small>
        Every harvested flow from {shortName(source)} to {shortName(target)} will be left out of all answers, until
        somebody restores it.
      </small>
      <Problem error={error} />
      <FormButtons action="Reject the flow" disabled={busy} onCancel={() => setReason(undefined)} />
    </form>
  );
}

export function Rejections({ rejections }: { rejections: Rejection[] }) {
  return (
    <section>
      <h3>Rejected flows</h3>
      <Several items={rejections} first={3}>
        {(shown) => shown.map((one) => <Rejected key={one.source.id + one.target.id} rejection={one} />)}
      </Several>
    </section>
  );
}

function Rejected({ rejection: { source, target, reason } }: { rejection: Rejection }) {
  const editing = useEditing();
  const { busy, error, run } = useAction();
  const restore = () => run(() => send("DELETE", "rejections", { source: source.id, target: target.id }));
  return (
    <div className="happening">
      <Facts
        facts={[
          ["From", <ItemLink key="from" item={source} />],
          ["To", <ItemLink key="to" item={target} />],
          ["Because", reason],
        ]}
      />
      <Problem error={error} />
      {editing && (
        <button type="button" className="alone" disabled={busy} onClick={restore}>
          Restore
        </button>
      )}
    </div>
  );
}
