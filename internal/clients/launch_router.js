// Gives the proxy's URL for a base URL, which is versioned if it holds the API's version.
async function route(baseUrl, versioned) {
  const response = await fetch(routes, { method: "POST", body: JSON.stringify({ baseUrl, versioned }) });
  const text = await response.text();
  if (!response.ok) throw new Error(`unelide: ${text}`);
  return text;
}
