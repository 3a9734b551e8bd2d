import { describe, expect, test } from '@jest/globals';
import { ManualClock } from '@pentad/sandbox/testing';
import { Lease, Secret } from '../src/api/builtin.ts';
import { whenAborted } from '../src/base/deadline.ts';
import { Elector } from '../src/leader/elector.ts';
import { admin, eventually, gate, manage, sandbox, scene, Widget } from './harness.ts';

const TIMES = { leaseDurationMs: 15_000, renewDeadlineMs: 10_000, retryPeriodMs: 2000 };
const LEASES = { resource: 'leases' };
const settings = (s) => ({ ...TIMES, identity: 'us', lease: s.ref('lock') });
const stored = async (s) => (await admin.get(Lease, s.ref('lock'))).spec;
const heldBy = (s, holderIdentity, renewTime) =>
  admin.apply(Lease, {
    metadata: s.ref('lock'),
    spec: { holderIdentity, renewTime, leaseDurationSeconds: 15, leaseTransitions: 4 },
  });

function elect(s, client = s.client) {
  const elector = new Elector({ ...settings(s), client, clock: s.clock, log: s.log });
  const stop = new AbortController();
  sandbox.defer(() => stop.abort());
  return { elector, signal: stop.signal };
}

/** Lets one retry period pass, and waits for the attempt that it brings to end. */
async function tick({ clock }, done = () => false) {
  const resting = () => clock.pendingMs.find((ms) => ms <= 2400);
  await clock.advance(await eventually(() => resting() ?? false));
  await eventually(() => done() || resting() !== undefined);
}

describe('the elector', () => {
  test.each([{ leaseDurationMs: 10_000 }, { retryPeriodMs: 9000 }, { retryPeriodMs: 0 }])(
    'refuses to start with %j',
    (times) => {
      expect(() => new Elector({ ...TIMES, ...times, client: admin })).toThrow(
        'lease duration > renew deadline > 1.2 x',
      );
    },
  );

  test('takes a free Lease with six-digit times, renews it under the version lock, and past any throttle', async () => {
    const s = await scene();
    const throttled = s.connect({ clock: new ManualClock(), rate: { perSecond: 1, burst: 0 } });
    const { elector, signal } = elect(s, throttled);
    await elector.acquire(signal);
    void elector.hold(signal);
    await tick(s);
    const acquireTime = '2030-01-01T00:00:00.000000Z';
    const renewTime = '2030-01-01T00:00:02.000000Z';
    expect(await stored(s)).toEqual({
      holderIdentity: 'us',
      leaseDurationSeconds: 15,
      leaseTransitions: 0,
      acquireTime,
      renewTime,
    });
    expect(JSON.parse(s.proxy.requests({ verb: 'update' })[0].body).metadata.resourceVersion).toMatch(/^\d+$/);
  });

  test.each(['2001', '2099'])(
    'takes over after seeing no change for a full duration, though the holder writes %s',
    async (year) => {
      const s = await scene();
      await heldBy(s, 'rival', `${year}-01-01T00:00:00.000000Z`);
      const { elector, signal } = elect(s);
      void elector.acquire(signal);
      for (let ticks = 0; ticks < 4; ticks++) await tick(s);
      await heldBy(s, 'rival', `${year}-01-01T00:00:01.000000Z`);
      await tick(s);
      const changeSeenAt = s.clock.now();
      while (!elector.leading) await tick(s, () => elector.leading);
      expect(s.clock.now() - changeSeenAt).toBeGreaterThanOrEqual(15_000);
      expect(s.clock.now() - changeSeenAt).toBeLessThan(17_500);
      expect(await stored(s)).toMatchObject({ holderIdentity: 'us', leaseTransitions: 5 });
    },
  );

  test('takes a released Lease at once', async () => {
    const s = await scene();
    await heldBy(s, '', '2099-01-01T00:00:00.000000Z');
    const { elector, signal } = elect(s);
    await elector.acquire(signal);
    expect((await stored(s)).holderIdentity).toBe('us');
  });

  test('gives each call half the renew deadline, and the Lease up at the deadline', async () => {
    const s = await scene();
    const { elector, signal } = elect(s, s.connect({ clock: s.clock }));
    await elector.acquire(signal);
    s.proxy.inject(LEASES, 'hang', Infinity);
    void elector.hold(signal);
    await s.clock.advance(2000);
    expect(s.clock.pendingMs).toEqual([5000, 8000]);
    await s.clock.advance(7999);
    expect(elector.leading).toBe(true);
    await s.clock.advance(1);
    expect(elector.lost.reason.message).toContain('it was not renewed within 10s');
  });
});

describe('a manager with a Lease', () => {
  async function lead(s, reconcile) {
    const managed = manage(s, { clock: s.clock, election: settings(s) });
    const controller = managed.manager.control({ for: managed.manager.informer(Widget), reconcile });
    const ended = managed.start();
    await eventually(() => s.records.some(({ msg }) => msg === 'started') && s.proxy.watches().length === 1);
    return { ...managed, controller, ended };
  }

  test('starts no run after being frozen past the deadline', async () => {
    const s = await scene();
    let runs = 0;
    const { ended } = await lead(s, () => void runs++);
    s.clock.jump(10_000);
    await s.create();
    await expect(ended).rejects.toThrow('lost the Lease');
    expect(runs).toBe(0);
  });

  test('aborts its runs when another holds the Lease, and lets them write nothing more', async () => {
    const s = await scene();
    await s.create();
    const late = gate();
    let entered = false;
    const { manager, ended } = await lead(s, async ({ object, signal }) => {
      entered = true;
      await whenAborted(signal);
      object.status = { count: 1 };
      late.resolve(await manager.client.create(Secret, { metadata: s.ref() }).catch((error) => error.name));
    });
    await eventually(() => entered);
    await heldBy(s, 'rival', '2030-01-01T00:00:01.000000Z');
    await s.clock.advance(2000);
    await expect(ended).rejects.toThrow('rival holds it now');
    expect([await late.promise, s.writes()]).toEqual(['LeadershipLostError', []]);
  });

  test('ends at the deadline though the server has asked it to wait longer', async () => {
    const s = await scene();
    const { ended } = await lead(s, () => {});
    s.proxy.inject(LEASES, { status: 429, retryAfterSeconds: 60 });
    await s.clock.advance(2000);
    await eventually(() => s.clock.pendingMs.includes(60_000));
    await s.clock.advance(8000);
    await expect(ended).rejects.toThrow('lost the Lease');
    expect(s.clock.pendingMs).toEqual([]);
  });

  test('keeps renewing while its runs drain, then frees the Lease and leaves no timer or socket', async () => {
    const s = await scene();
    const [entered, release] = [gate(), gate()];
    const { stop, ended } = await lead(s, () => (entered.resolve(), release.promise));
    await s.create();
    await entered.promise;
    stop();
    await tick(s);
    expect(await stored(s)).toMatchObject({ holderIdentity: 'us', renewTime: '2030-01-01T00:00:02.000000Z' });
    release.resolve();
    await ended;
    expect([(await stored(s)).holderIdentity, s.clock.pendingMs]).toEqual(['', []]);
    await eventually(() => s.proxy.connections.open === 0);
  });

  test('starts no work when it wins the Lease just as it is told to stop', async () => {
    const s = await scene();
    await s.create();
    const { manager, start, stop } = manage(s, { election: settings(s) });
    let work = 0;
    manager.control({ for: manager.informer(Widget), reconcile: () => void work++ });
    manager.addTask(async () => void work++);
    s.proxy.inject({ ...LEASES, verb: 'create' }, stop);
    await start();
    expect([work, (await stored(s)).holderIdentity]).toEqual([0, '']);
  });
});
