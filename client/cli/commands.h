#ifndef REPLAN_CLIENT_CLI_COMMANDS_H_
#define REPLAN_CLIENT_CLI_COMMANDS_H_

#include "client/common/command.h"
#include "client/common/context.h"

namespace replan::cli {

void AddMapCommands(const Command& program, Context& context);
void AddInspectCommand(const Command& map, Context& context);
void AddPlanCommand(const Command& program, Context& context);
void AddMatrixCommand(const Command& program, Context& context);
void AddChangeCommands(const Command& program, Context& context);
void AddSessionCommands(const Command& program, Context& context);
void AddDriveCommand(const Command& session, Context& context);
void AddReplayCommand(const Command& program, Context& context);
void AddCompareCommand(const Command& program, Context& context);
void AddSimulateCommand(const Command& program, Context& context);
void AddDemoCommand(const Command& program, Context& context);

}  // namespace replan::cli

#endif  // REPLAN_CLIENT_CLI_COMMANDS_H_
