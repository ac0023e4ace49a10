CREATE TABLE `durable_objects` (
	`id` text PRIMARY KEY NOT NULL,
	`binding` text NOT NULL,
	`name` text,
	`copied_in` text
);
