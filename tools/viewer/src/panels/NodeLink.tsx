import { useSelection } from "../selection";

export function NodeLink({ path }: { path: string | undefined }) {
  const { rows, select } = useSelection();
  if (!path || !rows.has(path)) return <span className="muted">{path || "the model"}</span>;
  return (
    <button className="link" onClick={() => select(path)}>
      {path}
    </button>
  );
}
