// Each shipped rule under promtool: on series that should raise it, and on series that should not.
import { readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { expect, test } from '@jest/globals';
import { run, scratchDirectory } from '@pentad/sandbox';
import { formatYamlDocuments, parseYamlDocuments } from '@pentad/shared-runtime/data';
import { ROOT } from '@pentad/toolchain/workspace';
import { findPromtool } from '../src/promtool.ts';

const FILE = 'docs/monitoring/alerts.yaml';
const DAY = 86_400;
/** The rules are read this many minutes after time zero. Each series has one sample a minute. */
const END = 120;
const flat = (value) => `${value}+0x${END}`;
const rising = `0+1x${END}`;
const ours = { 'pentad_informer_silence_seconds{job="j"}': flat(1) };
const object = (metric, values) => ({ [`${metric}{job="j",kind="Terraform",namespace="a",name="db"}`]: values });
const errors = 'controller_runtime_reconcile_errors_total{job="j",controller="c"}';
const panics = 'controller_runtime_reconcile_panics_total{job="j",controller="c"}';
const leader = (pod) => `leader_election_master_status{job="j",name="l",pod="${pod}"}`;
const depth = (pod) => `workqueue_depth{job="j",controller="c",pod="${pod}"}`;
const requests = (code) => `rest_client_requests_total{job="j",code="${code}"}`;
const reads = 'certwatcher_read_certificate_errors_total{job="j"}';

const CASES = {
  PentadNoLeader: {
    fires: { ...ours, [leader('a')]: flat(0) },
    quiet: { ...ours, [leader('a')]: flat(0), [leader('b')]: flat(1) },
  },
  // The quiet one is a Go controller.
  PentadRunsFailing: { fires: { ...ours, [errors]: rising }, quiet: { [errors]: rising } },
  PentadProgrammingError: { fires: { ...ours, [panics]: rising }, quiet: { ...ours, [panics]: flat(3) } },
  PentadQueueBacklog: {
    fires: { ...ours, [depth('a')]: flat(51) },
    quiet: { ...ours, [depth('a')]: flat(50), [depth('b')]: flat(0) },
  },
  PentadApiServerFailing: {
    fires: { ...ours, [requests(200)]: rising, [requests(500)]: rising },
    quiet: { ...ours, [requests(200)]: rising, [requests(404)]: rising, [requests(409)]: rising },
  },
  PentadWebhookCertificateUnreadable: { fires: { ...ours, [reads]: rising }, quiet: { ...ours, [reads]: flat(1) } },
  PentadObjectFailing: {
    fires: object('pentad_object_failing', flat(1)),
    quiet: {
      ...object('pentad_object_failing', `_x${END - 5} 1+0x5`),
      'pentad_object_condition{job="j",type="Ready",status="False",reason="WaitingForOwner"}': flat(1),
    },
  },
  PentadDeletionStuck: {
    fires: object('pentad_object_deleting_seconds', flat(3 * 3600)),
    quiet: object('pentad_object_deleting_seconds', flat(1800)),
  },
  PentadApprovalOverdue: {
    fires: object('pentad_approval_waiting_since_seconds', flat(-4 * DAY)),
    quiet: object('pentad_approval_waiting_since_seconds', flat(-2 * DAY)),
  },
  PentadDrift: { fires: object('pentad_drift_detected', flat(1)), quiet: object('pentad_drift_detected', flat(0)) },
  PentadCertificateExpiring: {
    fires: object('pentad_certificate_expiry_seconds', flat(10 * DAY)),
    quiet: object('pentad_certificate_expiry_seconds', flat(20 * DAY)),
  },
};

function expecting(name, series, alerts) {
  return {
    name,
    interval: '1m',
    input_series: Object.entries(series).map(([series, values]) => ({ series, values })),
    promql_expr_test: [
      {
        expr: 'count by (alertname) (ALERTS{alertstate="firing"})',
        eval_time: `${END}m`,
        exp_samples: alerts.map((alert) => ({ labels: `{alertname="${alert}"}`, value: 1 })),
      },
    ],
  };
}

test('every rule has a case', async () => {
  const [{ groups }] = parseYamlDocuments(await readFile(path.join(ROOT, FILE), 'utf8'), FILE);
  expect(groups.flatMap(({ rules }) => rules.map(({ alert }) => alert))).toEqual(Object.keys(CASES));
});

test('each rule fires alone on its fault, and none fires without it', async () => {
  await using scratch = await scratchDirectory();
  const tests = Object.entries(CASES).flatMap(([alert, { fires, quiet }]) => [
    expecting(`${alert} fires`, fires, [alert]),
    expecting(`${alert} is quiet`, quiet, []),
  ]);
  const file = path.join(scratch.path, 'cases.yaml');
  await writeFile(file, formatYamlDocuments([{ rule_files: [path.join(ROOT, FILE)], tests }]));
  expect(await run(await findPromtool(scratch.path), ['test', 'rules', file])).toMatchObject({ code: 0 });
});
