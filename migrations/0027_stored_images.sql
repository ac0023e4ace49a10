CREATE TABLE `stored_images` (
	`org_id` text NOT NULL,
	`task_digest` text NOT NULL,
	`key` text NOT NULL,
	`name` text NOT NULL,
	`image_id` text NOT NULL,
	`archive` text NOT NULL,
	`size` integer NOT NULL,
	`used_at` integer NOT NULL,
	PRIMARY KEY(`org_id`, `task_digest`, `key`),
	FOREIGN KEY (`org_id`) REFERENCES `orgs`(`id`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE INDEX `stored_images_used` ON `stored_images` (`used_at`);