import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium, type Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { PATIENTLY } from "./cluster.js";

const executablePath = ["chromium", "chromium-browser", "google-chrome"]
  .flatMap((name) => (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name)))
  .find((path) => existsSync(path));

export const hasBrowser = executablePath !== undefined;

if (!hasBrowser) {
  if (process.env.CI) throw new Error("The dashboard's tests need Chromium on PATH.");
  process.stderr.write("\nWARNING: The dashboard's tests are skipped, as there is no Chromium on PATH.\n\n");
}

export function launchBrowser(): Promise<Browser> {
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** A tab for the current test, which fails if the page throws, breaks its security policy or asks another origin. */
export async function openPage(browser: Browser, url: string): Promise<Page> {
  const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, timezoneId: "UTC" });
  const faults: string[] = [];
  page.setDefaultTimeout(PATIENTLY.timeout);
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("console", (message) => {
    if (message.type() === "error" && !message.text().startsWith("Failed to load resource"))
      faults.push(message.text());
  });
  page.on("request", (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) faults.push(`Asked for ${request.url()}`);
  });
  onTestFinished(async ({ task }) => {
    if (task.result?.state === "fail") console.error(`The page said:\n${await page.locator("body").innerText()}`);
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}
