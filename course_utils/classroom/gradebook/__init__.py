"""All the SQL: grades, hand marks, people, deadlines and migrations."""
