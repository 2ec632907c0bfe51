#include "math/product_precisions.h"

void product_portable(const Product *product, bool single) {
    run_product(product, single);
}
