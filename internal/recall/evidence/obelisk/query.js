// The one query that Unelide gives Obelisk. `wanted` is declared before it, as JSON,
// and reaches the SQL only as bound values.
const rows = await sql(`
  WITH chosen AS (
    SELECT id, coalesce(source, 'claude') AS source, project_path AS folder, ended_at AS ended FROM sessions
    WHERE (? = '' OR coalesce(source, 'claude') = ?) AND project_path IN (SELECT value FROM json_each(?))
    ORDER BY ended_at DESC LIMIT ?)
  SELECT s.id AS session, s.source, s.folder, s.ended, m.uuid AS message, m.timestamp AS time, m.role,
    CASE WHEN c.id IS NULL THEN substr(m.text, 1, 1500) END AS text,
    c.name AS tool, c.id AS call, substr(c.input_json, 1, 1500) AS input, c.file_path AS file, r.is_error AS failed,
    CASE WHEN length(r.content) > 1200 THEN substr(r.content, 1, 500) || char(10) || substr(r.content, -700) ELSE r.content END AS output
  FROM chosen s JOIN messages m ON m.session_id = s.id
    LEFT JOIN tool_calls c ON c.message_uuid = m.uuid LEFT JOIN tool_results r ON r.tool_use_id = c.id
  WHERE coalesce(m.visibility, 'visible') = 'visible' AND coalesce(m.is_meta, 0) = 0
    AND (c.id IS NOT NULL OR m.content_type = 'text' AND m.text IS NOT NULL AND coalesce(m.is_sidechain, 0) = 0)
  ORDER BY s.ended DESC, s.id, m.timestamp DESC, m.rowid DESC, c.rowid DESC LIMIT ?`,
  wanted.source, wanted.source, JSON.stringify(wanted.folders), wanted.sessions, wanted.rows);
return { rows };
