// The undo half of a file.
import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { fileOf, statementsOf } from "../tasks/migrations/queries";

const [up, down] = ["CREATE TABLE t ();", "DROP TABLE t;"];
const spellings = [
  (text: string) => text,
  (text: string) => text.replace(/^--.*/gm, (marker) => marker.toUpperCase()),
  (text: string) => text.replace(/^-- (.*)/gm, " \t--$1  "),
  (text: string) => `\uFEFF${text.replaceAll("\n", "\r\n")}`,
];

test.each([
  ["-- migrate:up", "-- migrate:down"],
  ["-- migrate:up", "-- migrate:down transaction:false"],
  ["-- +goose Up", "-- +goose Down"],
  ["-- +migrate Up", "-- +migrate Down"],
  ["-- Up Migration", "-- Down Migration"],
  ["-- Up Migration: make t", "-- Down migration, for emergencies"],
  ["------ up migration ------", "------ down migration ------"],
  ["-- Up", "-- Down"],
  ["-- up:", "-- down:"],
  ["-- Up (make t)", "-- Down"],
  ["--+goose Up", "--+goose Down"],
  ["-- +migrate Up notransaction", "-- +migrate Down notransaction"],
  ["-- migrate: up", "-- migrate: down"],
  ["", "---- create above / drop below ----"],
  ["", "-- //@UNDO"],
  ["-- atlas:txtar\n\n-- migration.sql --", "-- down.sql --"],
])("after %j and %j never runs", (upMarker, downMarker) => {
  for (const spell of spellings) {
    expect(statementsOf(spell(`${upMarker}\n${up}\n${downMarker}\n${down}\n`))).toEqual([up]);
  }
});

test.each([
  [`-- Down Migration\n${down}\n-- Up Migration\n${up}`, [up]],
  [`-- migrate:up\n${up}\n-- migrate:down\n${down}\n-- migrate:up\n${up}\n-- migrate:down\n${down}`, [up, up]],
  [`-- +goose Up\n${up}\n-- +goose Down\n-- Up Migration\n${down}`, [up]],
  [`-- down migration of t\n${down}\n-- up migration of t\n${up}`, [up]],
  [`-- migrate:up\nSELECT 1\n-- migrate:down\n${down}`, ["SELECT 1"]],
  [`SELECT '\n-- migrate:down\n';\n${up}`, ["SELECT '\n-- migrate:down\n';", up]],
  [`SELECT 1;\n-- Scale down the sizes, and undo nothing\n${up}`, ["SELECT 1;", up]],
  [`${up}\n-- Rollback:\n-- ${down}`, [up]],
  [`-- Rollback:\n${up}`, [up]],
  [`SELECT 1; -- down\n${up}`, ["SELECT 1;", up]],
  [`SELECT 1;\n-- the rollback\n-- downtime\n-- down to one row\n${up}`, ["SELECT 1;", up]],
  [`SELECT 1;\n-- Up Migration\n${up}`, ["SELECT 1;", up]],
  [`-- +goose Up\n-- +goose ENVSUB OFF\n${up}\n-- +goose Down\n-- +goose ENVSUB ON\n${down}`, [up]],
  ["SELECT 1\n--> statement-breakpoint\nSELECT 2", ["SELECT 1", "SELECT 2"]],
  ["-- +goose StatementBegin\nSELECT 1\n-- +goose StatementEnd\nSELECT 2", ["SELECT 1", "SELECT 2"]],
  ["-- +migrate StatementBegin\nSELECT 1\n-- +migrate StatementEnd\nSELECT 2", ["SELECT 1", "SELECT 2"]],
  ["SELECT (\n-- down migration\n1);", ["SELECT (\n-- down migration\n1);"]],
  [`-- Up (make t)\n-- made by hand\n${up}\n-- Down migration: drop t\n${down}`, [up]],
  [`-- down migration of t\n${down}\n-- up migration of t\n${up}\n-- up migration of u\n${up}`, [up, up]],
  [`-- Rollback:\n-- sless:up\n-- Up\n${up}`, [up]],
])("is found in %j", (text, statements) => {
  expect(statementsOf(text)).toEqual(statements);
});

test.each([
  "\n-- Rollback:",
  "\n-- Down:",
  "\n/* UNDO */",
  "\n-- +newtool Down",
  "\n-- goose down",
  "\n-- Down (drop t)",
  "\n-- down migrations of t",
  "\n-- Roll back script",
  "\n-- begin revert",
  "\n-- !Downs",
  "\n-- newtool:down",
  "\n-- +migrate Sideways",
  "\n-- migrate down",
  "\n-- atlas:delimiter $$",
  "\n-- checks/empty.sql --",
  "\n-- migrate:downn",
  "\n-- +goose ENVSUB ON",
  " -- down migration",
])("%j is refused until a marker of ours settles it, which is no edit", (marker) => {
  const text = (ours: string) => `${up}${marker}\n${ours}${down}`;
  expect(() => statementsOf(text(""))).toThrow(`"${marker.trim()}" looks like a marker`);
  expect(statementsOf(text("-- sless:down\n"))).toEqual([up]);
  expect(statementsOf(text("-- sless:up\n"))).toEqual([up, down]);
  expect(fileOf(text("-- sless:up\n")).migration.checksum).toBe(createHash("sha256").update(text("")).digest("hex"));
});

test.each([
  `-- Up Migration\n-- Down migration: none\n${down}`,
  `-- Rollback:\n${down}\n-- Up\n${up}`,
  `-- Down Migration\n${down}`,
  `-- Up\n-- Rollback:\n${down}`,
  `-- Down\n${down}\n-- Up (make t)\n${up}`,
  `-- +goose ENVSUB ON\n-- Rollback:\n-- +goose Up\n${up}`,
])("%j is in doubt", (text) => {
  expect(() => statementsOf(text)).toThrow("looks like a marker");
});

test("a statement above the up marker is refused until it is settled", () => {
  const text = `SELECT 1;\n-- Up Migration\n${up}\n-- Down Migration\n${down}`;
  expect(() => statementsOf(text)).toThrow('line 2: statements come before "-- Up Migration"');
  expect(() => statementsOf(`-- by hand\n${text}`)).toThrow("line 3: statements come before");
  expect(statementsOf(`-- sless:up\n${text}`)).toEqual(["SELECT 1;", up]);
  expect(statementsOf(`-- sless:down\n${text}`)).toEqual([up]);
});
