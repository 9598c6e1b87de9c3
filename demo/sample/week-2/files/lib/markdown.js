export const FENCE = /^```(\w*)\n([\s\S]*?)^```$/gm;

export const codeBlocks = (text) => [...text.matchAll(FENCE)].map(([, language, code]) => ({ language, code }));
