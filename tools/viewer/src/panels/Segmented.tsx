interface Props<T> {
  label: string;
  value: T;
  values: readonly T[];
  nameOf: (value: T) => string;
  onChange: (value: T) => void;
}

export function Segmented<T extends string>({ label, value, values, nameOf, onChange }: Props<T>) {
  return (
    <div className="segmented" role="group" aria-label={label} title={label}>
      {values.map((each) => (
        <button key={each} aria-pressed={each === value} onClick={() => onChange(each)}>
          {nameOf(each)}
        </button>
      ))}
    </div>
  );
}
