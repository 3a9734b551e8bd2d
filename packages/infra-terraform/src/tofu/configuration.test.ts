import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { backendIn, declarationsIn, isConfigurationFile, variablesIn } from './configuration.ts';

test.each([
  ['terraform {\n  backend "s3" {}\n}', 's3'],
  ['\uFEFFterraform {\r\n  required_providers {\r\n a = { b = "}" }\r\n }\r\n  backend azurerm {\r\n}\r\n}', 'azurerm'],
  ['terraform {\n cloud {\n }\n}', 'cloud'],
  ['locals { a = "${lookup({ "}" = "\\"" }, "}")}" }\nterraform {\n backend "gcs" {}\n}', 'gcs'],
  ['terraform {\n # backend "s3" {}\n // backend "s3" {}\n /* backend "s3" {\n} */\n}', undefined],
  ['locals {\n a = <<-EOT\n }\n terraform {\n backend "s3" {}\n }\n  EOT\n}', undefined],
  ['resource "a" "b" {\n backend {\n }\n cloud {}\n}', undefined],
  ['data "terraform_remote_state" "a" {\n backend = "s3"\n config = {}\n}', undefined],
])('the backend in %j is %s', (text, type) => expect(backendIn('main.tf', text)).toBe(type));

test.each([
  ['{"terraform":{"backend":{"s3":{}}}}', 's3'],
  ['\uFEFF{"terraform":[{"backend":[{"gcs":{}}]}]}', 'gcs'],
  ['{"terraform":{"cloud":{}}}', 'cloud'],
  ['{"terraform":{}}', undefined],
])('the backend in the JSON %j is %s', (text, type) => expect(backendIn('main.tf.json', text)).toBe(type));

test("a variable file's names are those at its top level", () => {
  const text = 'a = 1 # b = 2\r\nc = {\n d = "e = f"\n}\ng = <<EOT\nh = 1\nEOT\ni-j = [{ k = 1 }]';
  expect(variablesIn('a.auto.tfvars', text)).toEqual(['a', 'c', 'g', 'i-j']);
  expect(variablesIn('a.auto.tfvars.json', '{"a": {"b": 1}}')).toEqual(['a']);
});

test('whatever a string or a comment holds, the backend after it is found', () => {
  const unit = fc.constantFrom('{', '}', '"', '#', '/*', '<<A\n', '\\', 'backend', ' ', '$$');
  const property = fc.property(fc.string({ unit }), (text) => {
    const quoted = JSON.stringify(text.replaceAll('$', '_'));
    expect(backendIn('a.tf', `a = ${quoted} # ${quoted}\nterraform {\nbackend "s3" {}\n}`)).toBe('s3');
  });
  fc.assert(property, { seed: 1 });
});

test('configuration is what the engine reads', () => {
  const names = ['a.tf', 'a.tf.json', 'a.tofu', '.a.tf', 'a.tf~', 'a.tfvars', 'README.md'];
  expect(names.filter((name) => isConfigurationFile(name, 'tofu'))).toEqual(['a.tf', 'a.tf.json', 'a.tofu']);
  expect(names.filter((name) => isConfigurationFile(name, 'terraform'))).toEqual(['a.tf', 'a.tf.json']);
});

test.each([
  [
    'a.tf',
    'variable "a" {\n type = list(object({ type = string }))\n}\nvariable b { type = "string" }',
    { a: 'list', b: 'string' },
  ],
  [
    'a.tf',
    'variable "a" { default = { type = string } }\n# variable "b" {}\nresource "x" "y" { type = map }',
    { a: '' },
  ],
  ['a.tf.json', '{"variable": {"a": {"type": "map(string)"}, "b": {}}}', { a: 'map', b: '' }],
])('the variables that %s declares in %j', (name, text, expected) => {
  expect(Object.fromEntries(declarationsIn(name, text))).toEqual(expected);
});
