// A reporter for node:test: one line of JSON for each test, with the titles around it.
// Node's own JUnit report drops the failure of a test that has subtests.
import { inspect } from 'node:util';

export default async function* report(events) {
  const titles = [];
  for await (const { type, data } of events) {
    if (type === 'test:start') titles.splice(data.nesting, Infinity, data.name);
    if (type !== 'test:pass' && type !== 'test:fail') continue;
    const failure = data.details?.error;
    const said = failure?.cause ? inspect(failure.cause) : String(failure?.message ?? '');
    const outcome = data.skip || data.todo ? 'skipped' : failure ? 'failed' : 'passed';
    const isOwn = data.details?.type !== 'suite' && failure?.failureType !== 'subtestsFailed';
    const names = [...titles.slice(0, data.nesting), data.name];
    if (isOwn) yield `${JSON.stringify([names, outcome, said, data.file ?? '', data.line ?? 0])}\n`;
  }
}
