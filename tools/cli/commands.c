/* Telling apart the rows of a command that has several. */
#include "commands.h"

#include <ctype.h>
#include <stdio.h>

struct accrete_text command_form(const struct command *command)
{
    const bool has_sibling = (command > commands && strcmp(command[-1].name, command->name) == 0) ||
                             (command[1].name != NULL && strcmp(command[1].name, command->name) == 0);
    if (!has_sibling || !islower((unsigned char)command->operand[0])) return text_of("");
    return (struct accrete_text){command->operand, strcspn(command->operand, " ")};
}

struct option_text command_title(const struct command *command)
{
    const struct accrete_text form =
        command->bit == COMMAND_SEND ? text_of("to Kafka") : command_form(command);
    struct option_text title;
    (void)snprintf(title.text, sizeof title.text, "%s%s%.*s", command->name, form.length > 0 ? " " : "",
                   (int)form.length, form.bytes);
    return title;
}
