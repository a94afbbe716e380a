#pragma once
#include "frame.h"

/* Carries out one command, and fills in the reply's payload and size. */
enum status commands_execute(const struct frame *command, struct frame *reply);

bool commands_leaving(void);
