agent:
  instructions: You write a team's weekly report. Use only what the notes say.
  mcp_servers:
    notes:
      command: ../../../../target/debug/examples/notes_server
  allow: [notes__list, notes__read]
  phases:
    - { name: planning }
    - { name: gathering, max_steps: 8 }
    - name: writing
      instructions: Write the report under the headings Done, Problems and Next. Save it, then give it as your answer.
