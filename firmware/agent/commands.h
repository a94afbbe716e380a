#pragma once
#include "frame.h"

void commands_init(void);
enum status commands_execute(const struct frame *command, struct frame *reply);
