CREATE TABLE `benchmarks` (
	`org_id` text NOT NULL,
	`id` text NOT NULL,
	`project` text NOT NULL,
	`pool` text NOT NULL,
	`choice` text NOT NULL,
	`status` text NOT NULL,
	`record` text,
	`tasks` text,
	`evaluation_id` text,
	`created_by` text NOT NULL,
	`created_at` integer NOT NULL,
	PRIMARY KEY(`org_id`, `id`),
	FOREIGN KEY (`org_id`) REFERENCES `orgs`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE INDEX `benchmarks_by_status` ON `benchmarks` (`org_id`,`status`);