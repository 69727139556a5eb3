/* What a draft needs of its place beyond <weir/draft.h>. */
#ifndef WEIR_ENGINE_DRAFT_PLACE_H
#define WEIR_ENGINE_DRAFT_PLACE_H

#include <weir/draft.h>

/* Make the folders that were missing, and remove them again as far as they are empty. */
bool weir__place_make_folders(const weir_place *place);
void weir__place_remove_folders(const weir_place *place);

/* Whether a folder on the way is missing. */
bool weir__place_lacks_folders(const weir_place *place);

#endif
