CREATE TABLE `archived_pages` (
	`org_id` text NOT NULL,
	`evaluation_id` text NOT NULL,
	`first` integer NOT NULL,
	`last` integer NOT NULL,
	`digest` text NOT NULL,
	`offset` integer NOT NULL,
	`length` integer NOT NULL,
	`is_noted` integer NOT NULL,
	`outline` text NOT NULL,
	PRIMARY KEY(`evaluation_id`, `first`),
	FOREIGN KEY (`org_id`) REFERENCES `orgs`(`id`) ON UPDATE no action ON DELETE no action,
	FOREIGN KEY (`evaluation_id`) REFERENCES `evaluations`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE INDEX `archived_pages_unnoted` ON `archived_pages` (`org_id`) WHERE not is_noted;--> statement-breakpoint
CREATE TABLE `held_blobs` (
	`key` integer PRIMARY KEY NOT NULL,
	`owner` integer NOT NULL,
	`until` integer NOT NULL
);
--> statement-breakpoint
ALTER TABLE `evaluations` ADD `plan_bytes` integer;--> statement-breakpoint
ALTER TABLE `evaluations` ADD `archived_tallies` text;--> statement-breakpoint
ALTER TABLE `evaluations` ADD `archive_after` integer DEFAULT 0;--> statement-breakpoint
ALTER TABLE `evaluations` ADD `is_expired` integer DEFAULT false NOT NULL;--> statement-breakpoint
CREATE INDEX `evaluations_unarchived` ON `evaluations` (`finished_at`,`archive_after`) WHERE archive_after is not null;--> statement-breakpoint
CREATE INDEX `evaluations_unexpired` ON `evaluations` (`org_id`,`finished_at`) WHERE not is_expired;--> statement-breakpoint
UPDATE `evaluations` SET `is_expired` = true WHERE `id` IN (SELECT `evaluation_id` FROM `expiries`);
