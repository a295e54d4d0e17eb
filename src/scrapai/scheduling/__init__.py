"""Running many spiders: several at once, on a schedule, or through Celery."""
