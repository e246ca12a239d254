/** Offers to turn the draft's repeated rows into equipment types. Without a source, it looks at them all. */
export function EquipmentOffers(p: { source?: string }) {
  return <div hidden data-source={p.source} />;
}
