export const FENCE = /^```(\w*)\n([\s\S]*?)^```$/gm;

export const codeBlocks = (text) => [...text.matchAll(FENCE)].map(([, language, code]) => ({ language, code }));

export const headingLevels = (text) => [...text.replace(FENCE, '').matchAll(/^(#+) /gm)].map(([, marks]) => marks.length);
