import { defineConfig } from "vite";

// Nothing is inlined, as the Content-Security-Policy allows only files.
export default defineConfig({
  base: "./",
  build: { outDir: "dist/app", assetsInlineLimit: 0, modulePreload: { polyfill: false }, reportCompressedSize: false },
});
