import { expect, test } from "vitest";
import { zoneOfLink } from "../../src/client/system-zone.js";

test.each([
  ["/usr/share/zoneinfo/Etc/UTC", "UTC"],
  ["../usr/share/zoneinfo/Europe/Berlin", "Europe/Berlin"],
  ["/var/db/timezone/zoneinfo/America/Argentina/Buenos_Aires", "America/Argentina/Buenos_Aires"],
  ["/usr/share/zoneinfo/right/Europe/Berlin", undefined],
  ["/etc/static/localtime", undefined],
])("the link %s names the zone %s", (target, zone) => {
  expect(zoneOfLink(target)).toBe(zone);
});
