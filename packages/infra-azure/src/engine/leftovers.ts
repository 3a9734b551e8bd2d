import { addressOf, sameText } from '../arm/id.ts';
import type { Ledger } from './ledger.ts';
import type { ResourceType, Wanted } from './resource.ts';

/** What the ledger has and the plan no longer does. `types` is in the order of creation. */
export function leftovers(plan: readonly Wanted[], ledger: Ledger, types: readonly ResourceType[]): Wanted[] {
  const planned = new Set(plan.map(({ id }) => id.toLowerCase()));
  const found = ledger.ids.flatMap((id) => {
    const type = types.find(({ armType }) => sameText(armType, addressOf(id).type));
    return type && !planned.has(id.toLowerCase()) ? [{ type, id }] : [];
  });
  // Nothing says any more what they needed, so each is taken to need all that comes before its type.
  return found.map(({ type, id }) => ({ type, id, needs: earlier([...plan, ...found], type, types) }));
}

/** The plan and its leftovers, in one order. */
export function withLeftovers(plan: readonly Wanted[], ledger: Ledger, types: readonly ResourceType[]): Wanted[] {
  const rest = leftovers(plan, ledger, types);
  const ordered = plan.map((wanted) => ({ ...wanted, needs: [...wanted.needs, ...earlier(rest, wanted.type, types)] }));
  return [...ordered, ...rest];
}

function earlier(all: Pick<Wanted, 'type' | 'id'>[], than: ResourceType, types: readonly ResourceType[]): string[] {
  return all.filter(({ type }) => types.indexOf(type) < types.indexOf(than)).map(({ id }) => id);
}
