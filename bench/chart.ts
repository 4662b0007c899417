const [LABELS, BARS, NOTES, ROW] = [270, 300, 200, 30];

/** Horizontal bars, the first of them highlighted, on a white ground that also reads in a dark theme. */
export function barChart(title, bars) {
  const longest = Math.max(...bars.map(({ value }) => value));
  const rows = bars.map(({ name, value, note }, at) => {
    const [y, width] = [48 + at * ROW, Math.round((value / longest) * BARS)];
    return [
      `<text x="${LABELS - 8}" y="${y + 15}" text-anchor="end">${name}</text>`,
      `<rect x="${LABELS}" y="${y}" width="${width}" height="20" fill="${at === 0 ? '#1f6feb' : '#9aa4b0'}"/>`,
      `<text x="${LABELS + width + 8}" y="${y + 15}">${note}</text>`,
    ].join('');
  });
  const size = `width="${LABELS + BARS + NOTES}" height="${56 + bars.length * ROW}"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="13">`,
    `<title>${title}</title><rect ${size} fill="white"/><text x="12" y="26" font-size="15" font-weight="bold">${title}</text>`,
    ...rows,
    '</svg>\n',
  ].join('\n');
}
