CREATE TABLE `address_links` (
	`hash` text PRIMARY KEY NOT NULL,
	`purpose` text NOT NULL,
	`email` text NOT NULL,
	`is_mailed` integer NOT NULL,
	`next` text NOT NULL,
	`expires_at` integer NOT NULL
);
--> statement-breakpoint
CREATE INDEX `address_links_email` ON `address_links` (`email`);--> statement-breakpoint
CREATE INDEX `address_links_end` ON `address_links` (`expires_at`);--> statement-breakpoint
ALTER TABLE `billing_subscriptions` ADD `cancels_at` integer;